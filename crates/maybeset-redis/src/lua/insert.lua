local is_new = set_bits(1, #data)
apply_ttl()
return {'ok', is_new}
