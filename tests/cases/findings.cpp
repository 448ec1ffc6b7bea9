// Pairs of functions: the first of each has the fault that a finding names, and the second does
// not.
// [[Rcpp::depends(RcppArmadillo)]]
#include <RcppArmadillo.h>

#include <ctime>
#include <vector>

#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC * 0.4; clock() < end;)

static volatile double sink;

// [[Rcpp::export]]
void with_churn()
{
    FOR_A_WHILE for (int i = 0; i < 10000; i++)
    {
        void *volatile block = malloc(2000 + i);
        free(block);
    }
}

// [[Rcpp::export]]
void without_churn()
{
    std::vector<double> reused(100000, 1);
    FOR_A_WHILE for (double x : reused) sink = sink + x;
}

// [[Rcpp::export]]
void with_temporaries()
{
    FOR_A_WHILE for (int i = 0; i < 10000; i++) sink = Rcpp::NumericVector(2)[0];
}

// [[Rcpp::export]]
void with_checks(Rcpp::NumericVector x, Rcpp::IntegerVector order)
{
    FOR_A_WHILE for (int i : order) sink = x(i);
}

// [[Rcpp::export]]
void without_checks(Rcpp::NumericVector x, Rcpp::IntegerVector order)
{
    const double *plain = x.begin();
    FOR_A_WHILE for (int i : order) sink = plain[i];
}

// Which instruction a sample lands on varies by processor, so nearly all of these are checks.
#define CHECK                                                                                      \
    asm volatile("" ::: "memory");                                                                 \
    (void)x(i, i);

// [[Rcpp::export]]
void with_arma_checks(const arma::mat &x, const arma::uvec &order)
{
    FOR_A_WHILE for (arma::uword i : order)
    {
        CHECK CHECK CHECK CHECK CHECK CHECK CHECK CHECK
    }
}

// [[Rcpp::export]]
void with_callbacks(Rcpp::Function f)
{
    FOR_A_WHILE for (int i = 0; i < 1000; i++) f(i);
}

// [[Rcpp::export]]
double first_of(Rcpp::NumericVector x)
{
    return x[0];
}
