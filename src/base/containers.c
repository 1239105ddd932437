#define STB_DS_IMPLEMENTATION
#include "base/containers.h"
