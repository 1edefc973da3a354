-- For one wrk thread: reads a body per line of standard input, and prints a `Load` as its last line.
-- Requests are built beforehand and answers are not parsed, to leave the cores to the server.
local requests = {}
local at = 0
local marker = os.getenv("MARKER")
local thread
marked = 0

function setup(only)
  thread = only
end

-- wrk keeps the bodies of answers only if this is defined.
if marker then
  function response(_, _, body)
    if body:find(marker, 1, true) then marked = marked + 1 end
  end
end

function init()
  for body in io.lines() do
    requests[#requests + 1] = wrk.format("POST", nil, nil, body)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"marked":%d,"calls":%d,"faults":%d,"seconds":%f,"p50Ms":%f,"p99Ms":%f}',
    thread:get("marked"),
    summary.requests,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout,
    summary.duration / 1e6,
    latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3
  ))
end
