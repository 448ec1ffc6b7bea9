/* Sampling rates. By default a thread starts fast, so that short jobs show, and then slows to the
 * kernel's tick. */
#pragma once

enum { RATE_DEFAULT_HZ = 1000, RATE_BOOST_SECONDS = 5, RATE_LIMIT_HZ = 10000 };

enum { ATTACH_DEFAULT_HZ = 100, ATTACH_LIMIT_HZ = 1000 };

/* How often the recorder looks whether a main thread is waiting. It is prime in milliseconds, so
 * that it does not keep step with a loop that sleeps for a round time. */
enum { WATCH_INTERVAL_NS = 7000000 };
