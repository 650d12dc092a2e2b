"""The one typed conversation: conversion builds it, steps transform it, and exporters read it."""
