"""Work done outside a request. A Job row is the truth; the queue only carries its id."""
