local value_type = redis.call('TYPE', KEYS[1]).ok
return {value_type, value_type == 'string' and redis.call('GETRANGE', KEYS[1], 0, ARGV[1]) or ''}
