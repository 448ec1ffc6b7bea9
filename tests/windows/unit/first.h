// It is compiled before any code of package.cpp's own, and so is file 1 of the line table.

extern "C" __declspec(dllexport) int in_header(int side)
{
    return side + 5;
}
