-- ARGV: day, allowance.
return {balance(ARGV[1], ARGV[2])}
