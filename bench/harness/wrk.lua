-- Sends the request in the file that the first argument names, as many at a time as the second says.
function init(args)
  local file = assert(io.open(args[1], "rb"))
  local requests = file:read("*a"):rep(tonumber(args[2]))
  file:close()
  -- wrk calls this once, where it would call a `request` function for every request.
  wrk.format = function() return requests end
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status
  print(string.format("RESULT %d %d %d", summary.requests, summary.duration, failed))
end
