package mirror

// CheckPaging says why this system cannot page views, if it cannot.
func CheckPaging() error {
	file, err := openUserfault()
	if err != nil {
		return err
	}
	return file.Close()
}
