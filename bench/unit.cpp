// One unit of a large library: much debug information, and a hot loop of inlined calls.
#include <algorithm>
#include <map>
#include <random>
#include <regex>
#include <sstream>

extern "C" void work(double *result)
{
    std::mt19937 random(1);
    std::map<std::string, std::vector<double>> groups;
    std::regex digits("[0-4]+");
    for (int i = 0; i < 40000; i++) {
        std::ostringstream key;
        key << random() % 1000;
        std::vector<double> &group = groups[std::regex_replace(key.str(), digits, "x")];
        group.push_back(std::normal_distribution<>()(random));
        if (i % 50 == 0)
            std::sort(group.begin(), group.end());
    }
    *result = groups.begin()->second.front();
}
