-- Writes one chunk of a string that is being pushed. Returns 0 if the earlier chunks were lost.
local staged, ttl_ms, length, offset, chunk = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
if offset == '0' then
  check_command('PEXPIRE', staged, 'x')
  redis.call('SETRANGE', staged, length - 1, '\0')
elseif redis.call('STRLEN', staged) ~= tonumber(length) then
  return 0
end
redis.call('SETRANGE', staged, offset, chunk)
return redis.call('PEXPIRE', staged, ttl_ms)
