"""Has a model infer memories from chats: writes the digest, reads the answers and checks them."""
