"""Measuring the codec, teaching figures and denoising."""
