/* A short job whose output and status are known. */
#include <stdio.h>
#include <time.h>

__attribute__((noinline)) static void brief_work(void)
{
    while (clock() < CLOCKS_PER_SEC / 40)
        for (volatile int i = 0; i < 10000;)
            i++;
}

int main(void)
{
    brief_work();
    puts("unharmed");
    return 7;
}
