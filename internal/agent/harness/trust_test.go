package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTrustListNamesFoldersAsAPersonWritesThem(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"repo/.git", "repo/below", "plain/below", "added"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	require.NoError(t, os.Symlink("repo", root+"/link"))
	list := TrustListIn(root)
	require.False(t, list.Has(root+"/repo"))

	require.NoError(t, os.WriteFile(string(list), []byte("\ufeff"+root+"/link/\r\n.\r\n"+root+"/plain"), 0o600))
	require.NoError(t, list.Add(root+"/added"))
	require.Error(t, list.Add(root+"/x\n"+root))
	for dir, want := range map[string]bool{
		"/repo": true, "/repo/below": true, "/plain": true, "/added": true, "/plain/below": false, "": false,
	} {
		require.Equal(t, want, list.Has(root+dir), dir)
	}
}
