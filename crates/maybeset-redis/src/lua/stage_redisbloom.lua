-- As stage.lua, for one chunk of a RedisBloom dump.
local staged, ttl_ms, cursor, chunk = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
if cursor == '1' then
  check_command('PEXPIRE', staged, 'x')
elseif redis.call('EXISTS', staged) == 0 then
  return 0
end
redis.call('BF.LOADCHUNK', staged, cursor, chunk)
return redis.call('PEXPIRE', staged, ttl_ms)
