package store

import (
	"errors"
	"io"
	"net"
	"net/url"
	"syscall"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"rubric/internal/fault"
)

// Missing reports whether a query found no row.
func Missing(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// Found turns a query's lack of a row into a fault that names what was sought.
func Found(err error, what string) error {
	if Missing(err) {
		return fault.NotFound("There is no such %s.", what)
	}
	return err
}

// Duplicate reports whether a statement broke a unique constraint.
func Duplicate(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == pgerrcode.UniqueViolation
}

// Full reports whether a disk, Postgres's or this machine's, had no room.
func Full(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == pgerrcode.DiskFull || errors.Is(err, syscall.ENOSPC)
}

// Passing reports whether an error came from an outage, and not from the work:
// a lost connection, a server that is restarting, a full disk, a deadlock.
func Passing(err error) bool {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgerrcode.IsConnectionException(e.Code) || pgerrcode.IsInsufficientResources(e.Code) ||
			pgerrcode.IsOperatorIntervention(e.Code) && e.Code != pgerrcode.QueryCanceled ||
			pgerrcode.IsTransactionRollback(e.Code)
	}
	if _, elsewhere := errors.AsType[*url.Error](err); elsewhere {
		return false
	}
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	_, broken := errors.AsType[*net.OpError](err)
	return refused || broken || errors.Is(err, ErrReplaced) || Full(err) || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}
