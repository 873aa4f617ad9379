package projection

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// SQLite checks the structure of a file, but not the values in it. So a database that is closed in good order gets a
// checksum beside it, until it is opened again.
const sealSuffix = "-sum"

func seal(path string) error {
	sum, err := checksum(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path+sealSuffix, []byte(sum), 0o600)
}

// unseal fails if a database has changed since it was sealed.
func unseal(path string) (sealed bool, err error) {
	want, err := os.ReadFile(path + sealSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	got, unreadable := checksum(path)
	if err = errors.Join(err, unreadable); err != nil {
		return false, err
	}
	if got != string(want) {
		return false, errors.New("it has changed since it was closed")
	}
	return true, os.Remove(path + sealSuffix)
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(sum, file)
	return fmt.Sprintf("%d %08x\n", size, sum.Sum32()), err
}
