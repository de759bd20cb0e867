model: openai/qwen2.5-coder
