package doctor

// writable assumes so: on Windows only writing would tell.
func writable(string) error { return nil }
