#include <Rcpp.h>
using Rcpp::IntegerVector;
using Rcpp::NumericMatrix;
using Rcpp::NumericVector;

// [[Rcpp::export]]
IntegerVector assign_points(NumericMatrix points, NumericMatrix centres)
{
    IntegerVector cluster(points.nrow());
    for (int i = 0; i < points.nrow(); i++) {
        double least = R_PosInf;
        for (int k = 0; k < centres.nrow(); k++) {
            NumericVector gap = points(i, Rcpp::_) - centres(k, Rcpp::_);
            double distance = Rcpp::sum(gap * gap);
            if (distance < least) {
                least = distance;
                cluster[i] = k + 1;
            }
        }
    }
    return cluster;
}
