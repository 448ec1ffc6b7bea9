// Two functions whose time is mostly bounds checks.
// [[Rcpp::depends(RcppArmadillo)]]
#include <RcppArmadillo.h>

#include <ctime>

#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC * 0.4; clock() < end;)

static volatile double sink;

// [[Rcpp::export]]
void in_rcpp(Rcpp::NumericVector x, Rcpp::IntegerVector order)
{
    FOR_A_WHILE for (int i : order) sink = x(i);
}

// Which instruction a sample lands on varies by processor, so nearly all of these are checks.
#define CHECK                                                                                      \
    asm volatile("" ::: "memory");                                                                 \
    (void)x(i, i);

// [[Rcpp::export]]
void in_arma(const arma::mat &x, const arma::uvec &order)
{
    FOR_A_WHILE for (arma::uword i : order)
    {
        CHECK CHECK CHECK CHECK CHECK CHECK CHECK CHECK
    }
}
