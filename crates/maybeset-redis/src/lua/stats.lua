return {'ok', {call('BITCOUNT', name, #header, length - 1), call('PTTL', name)}}
