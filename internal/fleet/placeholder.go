package fleet

// AgreeOnPlaceholderKey stores the key that hide_secrets uses, unless some node has, and returns the one that stands.
func (f *Fleet) AgreeOnPlaceholderKey(own string) (string, error) {
	c, err := f.live()
	if err != nil {
		return "", err
	}
	key, err := c.run("agree", []string{versionKey, prefix + "placeholder_key"}, own).ToString()
	return key, c.check(err)
}
