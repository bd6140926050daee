package need

// Chromium is the path of Chromium or Chrome, and empty if neither is installed.
func Chromium() string {
	return first("chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
}
