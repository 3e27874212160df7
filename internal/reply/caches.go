package reply

// Caches is what replies share, since an agent sends the same tools and history every turn. It is bounded, and ready to use.
type Caches struct{}
