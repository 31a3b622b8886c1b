-- Raises an error if the server would reject a command. Redis does not roll back a script that
-- fails, so a script checks its later commands before its first write. Before Redis 7 the only test
-- is to run the command, so the arguments must be invalid ('x') or have no effect.
local function check_command(command, ...)
  if redis.acl_check_cmd and redis.acl_check_cmd(command, ...) then return end
  local reply = redis.pcall(command, ...)
  local message = type(reply) == 'table' and reply.err
  if message and not message:find('not an integer') and not message:find('syntax error') then
    error('cannot run ' .. command .. ': ' .. message, 0)
  end
end

