// Package systemtest tests the built program from outside, each time on a
// private Postgres in a temporary data folder: under faults, as it is
// installed, and on the stored data of earlier releases.
package systemtest
