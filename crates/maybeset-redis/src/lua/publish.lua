-- Stores a staged filter under KEYS[1]: by renaming KEYS[2], or else from its DUMP in ARGV[3].
local name, staged, replace, ttl = KEYS[1], KEYS[2], ARGV[1] == '1', ARGV[2]
if staged and redis.call('EXISTS', staged) == 0 then return 'lost' end
if redis.call('EXISTS', name) == 1 then
  if not replace then return 'exists' end
  local remaining = ttl == '0' and redis.call('PTTL', name) or -1
  if remaining >= 0 then ttl = string.format('%d', math.max(remaining, 1)) end
end

if not staged then
  redis.call('RESTORE', name, ttl, ARGV[3], 'REPLACE')
elseif ttl == '0' then
  check_command('RENAME', staged, staged)
  check_command('PERSIST', staged)
  redis.call('RENAME', staged, name)
  redis.call('PERSIST', name)
else
  check_command('PEXPIRE', name, 'x')
  redis.call('RENAME', staged, name)
  redis.call('PEXPIRE', name, ttl)
end
return 'ok'
