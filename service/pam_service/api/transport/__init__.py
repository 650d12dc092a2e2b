"""HTTP mechanics: the protocol, who sent a request, query strings and tus."""
