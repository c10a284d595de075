// Saves a swapchain image as it is presented.
#pragma once
#include <glad/vulkan.h>

extern PFN_vkGetInstanceProcAddr real_lookup;
extern VkInstance real_instance;
#define REAL(call) ((PFN_vk##call)real_lookup(real_instance, "vk" #call))

void shot_target(VkPhysicalDevice physical, VkDevice device);

// Uses up `drawn`. The file has the width and height as two uint32, and then RGBA rows.
void shot_save(VkQueue queue, VkImage image, VkExtent2D extent, VkSemaphore drawn, const char *path);
