-- ORs the table in `data` into the filter, through the scratch key KEYS[2].
local ttl, scratch = call('PTTL', name), KEYS[2]
-- BITOP clears the TTL.
local restores_ttl = ttl >= 0 and not sets_ttl
check_command('SETRANGE', scratch, 'x', 'x')
check_command('DEL', scratch)
if restores_ttl then check_command('PEXPIRE', name, 'x') end
begin_write('BITOP', 'x', name, name, scratch)
call('SETRANGE', scratch, #header, data)
call('BITOP', 'OR', name, name, scratch)
call('DEL', scratch)
if restores_ttl then call('PEXPIRE', name, string.format('%d', ttl)) end
apply_ttl()
return {'ok', 0}
