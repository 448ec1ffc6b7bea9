// [[Rcpp::depends(RcppArmadillo)]]
#include <RcppArmadillo.h>

// [[Rcpp::export]]
arma::vec symmetric_spectrum(const arma::mat &a)
{
    arma::vec values;
    if (!arma::eig_sym(values, a))
        Rcpp::stop("eig_sym failed");
    return values;
}
