-- Repeats one request, and prints the totals as a line of JSON.
-- Arguments: the method, the body in hexadecimal, then a name and a value for each header.
-- There is no response hook: wrk would copy every reply into Lua, and measure itself.

function init(arguments)
    wrk.method = arguments[1]
    wrk.body = arguments[2]:gsub("..", function(digits) return string.char(tonumber(digits, 16)) end)
    for index = 3, #arguments, 2 do
        wrk.headers[arguments[index]] = arguments[index + 1]
    end
end

function done(summary)
    local errors = summary.errors
    print(string.format(
        '{"requests": %d, "microseconds": %d, ' ..
        '"errors": {"connect": %d, "read": %d, "write": %d, "status": %d, "timeout": %d}}',
        summary.requests, summary.duration, errors.connect, errors.read, errors.write, errors.status, errors.timeout))
end
