#include <Rcpp.h>

// [[Rcpp::export]]
double first_of(Rcpp::NumericVector values)
{
    return values[0];
}

// [[Rcpp::export]]
double temporaries(int count)
{
    static double *volatile seen;
    for (int i = 0; i < count; i++) {
        std::vector<double> scratch(20, i);
        seen = scratch.data();
    }
    return seen != nullptr;
}
