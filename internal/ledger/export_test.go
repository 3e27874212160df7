package ledger

// Migrations lets tests open the file beside the ledger.
func Migrations() []string { return migrations() }
