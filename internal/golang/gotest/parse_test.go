package gotest

// A log is taken whole or not at all, and names nothing outside the tree.
