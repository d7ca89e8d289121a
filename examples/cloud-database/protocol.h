/* "transact" takes the number of a transaction, as a long long, and replies with one of these. */
enum effect : char { UNCHANGED, CHANGED };
