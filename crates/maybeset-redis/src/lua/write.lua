
-- Follows guard.lua in every script that writes to a filter.
local sets_ttl = ttl_ms ~= '0' and (renews_ttl or call('PTTL', name) < 0)

-- Checks the given write command and PEXPIRE, then creates the filter if it does not exist.
local function begin_write(...)
  check_command(...)
  if sets_ttl then check_command('PEXPIRE', name, 'x') end
  if exists then return end
  -- The last byte is written first, since a string that grows allocates twice its length.
  call('SETRANGE', name, length - 1, '\0')
  call('SETRANGE', name, 0, header)
end

-- Must follow the writes, since a short TTL can delete the key immediately.
local function apply_ttl()
  if sets_ttl then call('PEXPIRE', name, ttl_ms) end
end

-- Sets the bits whose offsets are in data[first..last], and returns 1 if any was clear.
local function set_bits(first, last)
  begin_write('SETBIT', name, 'x', 'x')
  local is_new = 0
  for position = first, last, 4 do
    if call('SETBIT', name, (struct.unpack('<I4', data, position)), '1') == 0 then is_new = 1 end
  end
  return is_new
end

