package account

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"rubric/internal/fault"
)

// MinPassword is the least number of characters in a password.
const MinPassword = 10

// OWASP's first recommendation for argon2id. Each hash records its own, so they can rise.
const (
	argonMemory  = 19 * 1024 // KiB
	argonPasses  = 2
	argonThreads = 1
	argonLength  = 32
	argonPrefix  = "$argon2id$v=19$m=%d,t=%d,p=%d$"
)

// hashing bounds the memory that a burst of sign-ins can take.
var hashing = make(chan struct{}, 4)

func derive(password string, salt []byte, memory, passes uint32, threads uint8) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	key := argon2.IDKey([]byte(password), salt, passes, memory, threads, argonLength)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(argonPrefix, memory, passes, threads) + encode(salt) + "$" + encode(key)
}

// hashPassword returns the password's hash in the PHC string format.
func hashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPassword {
		return "", fault.Invalid("Choose a password of at least %d characters.", MinPassword)
	}
	return derive(password, []byte(rand.Text()), argonMemory, argonPasses, argonThreads), nil
}

// passwordMatches takes as long with no hash as with one, so that the time
// does not tell which names have accounts.
func passwordMatches(hash, password string) bool {
	var memory, passes uint32
	var threads uint8
	var rest string
	if _, err := fmt.Sscanf(hash, argonPrefix+"%s", &memory, &passes, &threads, &rest); err != nil {
		derive(password, []byte("no such user"), argonMemory, argonPasses, argonThreads)
		return false
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, err := base64.RawStdEncoding.DecodeString(encodedSalt)
	return err == nil && subtle.ConstantTimeCompare([]byte(derive(password, salt, memory, passes, threads)), []byte(hash)) == 1
}
