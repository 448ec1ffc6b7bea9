#include <Rcpp.h>
#include <algorithm>
#include <vector>

// Points are columns, so the coordinates of one point are contiguous.
static double squared_distance(const double *a, const double *b, int dims)
{
    double sum = 0;
    for (int d = 0; d < dims; ++d)
        sum += (a[d] - b[d]) * (a[d] - b[d]); // HOT
    return sum;
}

struct Candidate {
    double distance;
    int index;
};

// Keeps `best` sorted, nearest first, and no longer than k.
static void offer(std::vector<Candidate> &best, size_t k, Candidate c)
{
    if (best.size() == k && c.distance >= best.back().distance)
        return;
    auto at = std::find_if(best.begin(), best.end(),
                           [&](const Candidate &b) { return c.distance < b.distance; });
    best.insert(at, c);
    if (best.size() > k)
        best.pop_back();
}

// [[Rcpp::export]]
Rcpp::IntegerMatrix nearest_neighbours(Rcpp::NumericMatrix points, int k)
{
    const int dims = points.nrow(), n = points.ncol();
    if (k < 1 || k >= n)
        Rcpp::stop("k must be between 1 and n - 1");
    const double *p = points.begin();
    Rcpp::IntegerMatrix result(k, n);
    std::vector<Candidate> best;
    for (int i = 0; i < n; ++i) {
        best.clear();
        for (int j = 0; j < n; ++j) {
            if (j == i)
                continue;
            offer(best, k, {squared_distance(p + i * dims, p + j * dims, dims), j});
        }
        for (int r = 0; r < k; ++r)
            result(r, i) = best[r].index + 1;
    }
    return result;
}
