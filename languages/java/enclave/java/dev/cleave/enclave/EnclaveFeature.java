package dev.cleave.enclave;

import com.oracle.svm.core.os.CopyingImageHeapProvider;
import com.oracle.svm.core.os.ImageHeapProvider;
import com.oracle.svm.core.os.VirtualMemoryProvider;
import org.graalvm.nativeimage.ImageSingletons;
import org.graalvm.nativeimage.LogHandler;
import org.graalvm.nativeimage.hosted.Feature;
import org.graalvm.nativeimage.hosted.RuntimeClassInitialization;

/** Fits Native Image's runtime to an enclave. It runs in the builder. */
public final class EnclaveFeature implements Feature {
  /** The builder makes it by reflection. */
  public EnclaveFeature() {}

  @Override
  public void afterRegistration(AfterRegistrationAccess access) {
    ImageSingletons.add(VirtualMemoryProvider.class, new Memory());
    ImageSingletons.add(ImageHeapProvider.class, new CopyingImageHeapProvider());
    ImageSingletons.add(LogHandler.class, new Silence());
    RuntimeClassInitialization.initializeAtBuildTime("dev.cleave.enclave", "dev.cleave.wire");
  }
}
