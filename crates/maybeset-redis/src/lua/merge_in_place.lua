-- ORs the table in `data` into the filter, 32 bits at a time. It is slower than merge.lua, but
-- needs no second key. The chunk size keeps `unpack` within Lua's stack limit.
local CHUNK_BYTES, PADDING = 4096, '\0\0\0'
begin_write('SETRANGE', name, 'x', 'x')
for offset = 0, #data - 1, CHUNK_BYTES do
  local chunk, start = data:sub(offset + 1, offset + CHUNK_BYTES), #header + offset
  local word_count = math.ceil(#chunk / 4)
  local format = '<' .. string.rep('i4', word_count)
  local words = {struct.unpack(format, call('GETRANGE', name, start, start + #chunk - 1) .. PADDING)}
  local new_words = {struct.unpack(format, chunk .. PADDING)}
  for index = 1, word_count do words[index] = bit.bor(words[index], new_words[index]) end
  call('SETRANGE', name, start, struct.pack(format, unpack(words, 1, word_count)):sub(1, #chunk))
end
apply_ttl()
return {'ok', 0}
