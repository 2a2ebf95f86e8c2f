CFLAGS = -std=c99 -O3 -Wall -Wextra -pedantic

.PHONY: check clean

check: check_vectors
	./check_vectors < test_vectors.csv

check_vectors: check.c flat.h $name.o
	$$(CC) $$(CFLAGS) -o $$@ check.c $name.o -lm

predict: predict.c flat.h $name.o
	$$(CC) $$(CFLAGS) -o $$@ predict.c $name.o -lm

$name.o: $name.c $name.h
	$$(CC) $$(CFLAGS) -c $name.c

clean:
	rm -f check_vectors predict $name.o
