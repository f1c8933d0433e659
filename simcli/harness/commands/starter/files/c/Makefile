# Without fused multiply-adds, x86 and ARM compute the same bits.
CFLAGS = -std=c99 -O2 -Wall -Wextra -ffp-contract=off

starter: starter.c simcli.h Makefile
	$(CC) $(CFLAGS) -o $@ starter.c -lm
