// Pairs of functions: the first of each has the fault that a finding names, and the second does
// not.
#include <Rcpp.h>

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
void without_temporaries()
{
    Rcpp::NumericVector reused(2);
    FOR_A_WHILE for (int i = 0; i < 100000; i++) sink = reused[0];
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

// [[Rcpp::export]]
void with_callbacks(Rcpp::Function f)
{
    FOR_A_WHILE for (int i = 0; i < 1000; i++) f(i);
}

// [[Rcpp::export]]
void without_callbacks(Rcpp::Function f, Rcpp::IntegerVector all)
{
    Rcpp::NumericVector values = f(all);
    FOR_A_WHILE for (double value : values) sink = sink + value;
}

// [[Rcpp::export]]
double first_of(Rcpp::NumericVector x)
{
    return x[0];
}
