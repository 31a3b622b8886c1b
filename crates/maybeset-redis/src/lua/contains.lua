local hits = {}
for first = 1, #data, stride do
  hits[#hits + 1] = contains_key(first) and '1' or '0'
end
return {'ok', table.concat(hits)}
