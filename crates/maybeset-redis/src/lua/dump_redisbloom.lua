-- One script reads every chunk, since a filter that changes between chunks gives an inconsistent
-- dump.
local chunks, cursor = {}, 0
if redis.call('EXISTS', KEYS[1]) == 0 then return false end
while true do
  local reply = redis.call('BF.SCANDUMP', KEYS[1], cursor)
  cursor = reply[1]
  if cursor == 0 then return chunks end
  chunks[#chunks + 1] = reply[2]
end
