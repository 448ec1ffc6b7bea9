#include "burn.h"

#include <pthread.h>
#include <thread>
#include <vector>

__attribute__((noinline)) static void grandchild_work()
{
    BURN(0.2);
}

__attribute__((noinline)) static void child_work()
{
    pthread_setname_np(pthread_self(), "cruncher");
    BURN(0.3);
    std::thread(grandchild_work).join();
}

extern "C" SEXP run_threads()
{
    std::vector<std::thread> threads;
    for (int i = 0; i < 2; i++)
        threads.emplace_back(child_work);
    for (std::thread &thread : threads)
        thread.join();
    return R_NilValue;
}

static void *serve(void *)
{
    pthread_setname_np(pthread_self(), "server");
    BURN(0.4);
    return nullptr;
}

static pthread_t server;

extern "C" SEXP start_server()
{
    pthread_create(&server, nullptr, serve, nullptr);
    return R_NilValue;
}

extern "C" SEXP stop_server()
{
    pthread_join(server, nullptr);
    return R_NilValue;
}
