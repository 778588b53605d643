"""Work done outside a request. A Job row is the truth; a message only wakes a worker."""
