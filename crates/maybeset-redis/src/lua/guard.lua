-- Precedes every script on a filter, and checks its header and length. A reply is {status, value}.
local call, name, header, length = redis.call, KEYS[1], ARGV[1], tonumber(ARGV[2])
local must_exist, ttl_ms, renews_ttl = ARGV[3] == '1', ARGV[4], ARGV[5] == '1'
local stride, data = 4 * ARGV[6], ARGV[7]

local exists = call('EXISTS', name) == 1
if exists then
  if call('STRLEN', name) < length or call('GETRANGE', name, 0, #header - 1) ~= header then
    return {'mismatch', call('GETRANGE', name, 0, ARGV[8])}
  end
elseif must_exist then
  return {'missing', ''}
end

local function contains_key(first)
  for position = first, first + stride - 1, 4 do
    if call('GETBIT', name, (struct.unpack('<I4', data, position))) == 0 then return false end
  end
  return true
end
