-- ARGV[9..] holds pairs of a prefix length and a maximum count of set bits. Returns the count in
-- the last prefix if every prefix exceeds its maximum, and otherwise false.
local function count_if_overfull()
  local count
  for index = 9, #ARGV, 2 do
    count = call('BITCOUNT', name, #header, #header + ARGV[index] - 1)
    if count <= tonumber(ARGV[index + 1]) then return false end
  end
  return count
end

-- Records the first candidate that the filter lacks, and returns its index or false.
local function claim_first()
  for first = 1, #data, stride do
    if not contains_key(first) then
      set_bits(first, first + stride - 1)
      return (first - 1) / stride
    end
  end
  return false
end

local overfull_count = count_if_overfull()
local index = not overfull_count and claim_first()
apply_ttl()
return {'ok', {index, overfull_count}}
